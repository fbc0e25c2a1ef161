"""Tables as people save them, and as spreadsheets can safely open them."""

from cupdisc.tables.reading import TABLE_SUFFIXES, read_file_list, read_table
from cupdisc.tables.rows import Row
from cupdisc.tables.writing import appending, write_table

__all__ = ["TABLE_SUFFIXES", "Row", "appending", "read_file_list", "read_table", "write_table"]
