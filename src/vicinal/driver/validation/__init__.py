"""`vicinal validate`: the open suspects of a delivery, as a workbook to decide them in."""
