"""SVG drawing. `chart` and `marks` draw; the other modules each compose one kind of figure."""
