"""Opens recordings and puts their pictures on the 30 fps timeline."""
