"""The bundled brain atlas and electrode positions (data only)."""
