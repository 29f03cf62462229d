"""What is said of a result, and its forms: terminal, HTML, workbook and JSON."""
