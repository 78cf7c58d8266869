"""Tables from an address.

addresses   finds Google Sheets in a message; the only one of these that every message imports
linking     makes a link, and fetches it again
google      exports a sheet, through the service account if need be
download    streams an address to a file, checking each redirect
"""
