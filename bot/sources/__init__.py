"""How tables come in. Each source has bytes read in a jail, and adds the result at the channel's table door."""
