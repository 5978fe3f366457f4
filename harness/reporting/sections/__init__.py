"""The parts of a report. Each turns a board of results into tables and charts."""
