"""Markup, kept as spans over plain text, and written as Markdown on demand."""
