"""How good the picture is: its sharpness and light, and how much mucosa it shows."""
