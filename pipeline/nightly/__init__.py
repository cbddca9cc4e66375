"""What a scheduled run needs: its sources, its deadline and its record."""
