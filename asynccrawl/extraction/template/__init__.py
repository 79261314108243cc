"""A site's template: the text that stands in the same place on most of its pages."""
