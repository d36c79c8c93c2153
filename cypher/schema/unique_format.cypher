// Two first commands at once must agree on one format node, because writers lock it.
CREATE CONSTRAINT medkg_format IF NOT EXISTS FOR (format:_MedkgFormat) REQUIRE format.name IS UNIQUE
