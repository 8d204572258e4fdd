"""Why is a running app at this count now?"""
