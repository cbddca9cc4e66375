"""`plymill player`: one player beside their peers."""
