"""What every layer needs: errors, paths, safe text, small files and retries."""
