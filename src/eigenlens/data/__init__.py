"""Tables, the roles of their columns, sources of row blocks, and mergeable moments."""
