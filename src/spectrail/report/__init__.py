"""Figures, and HTML pages that open offline."""
