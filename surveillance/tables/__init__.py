"""The one reader and writer of tables: CSV and xlsx, as people really save them. No Django."""
