"""Turn analyses into words, tables and charts for the dashboard, the report and the terminal."""
