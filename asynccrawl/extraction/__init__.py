"""Bytes of any supported format to documents."""
