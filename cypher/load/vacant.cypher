// Whether the graph holds no node but the one that records its format.
RETURN NOT EXISTS { (node WHERE NOT node:_MedkgFormat) } AS vacant
