"""`--plan`: how many games a study needs."""
