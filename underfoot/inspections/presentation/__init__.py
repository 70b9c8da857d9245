"""What is shown of an asset: the rows, tables, colours and drawn features that pages, maps and reports share."""
