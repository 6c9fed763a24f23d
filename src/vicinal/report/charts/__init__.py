"""Small SVG charts, shared by the page, the PDF and figures/."""
