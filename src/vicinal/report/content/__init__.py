"""What the report says: each module turns tables into the blocks of one section."""
