"""From the figures that a cell makes to charts that read on a phone, with alt text."""
