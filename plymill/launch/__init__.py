"""What the options of `grade` mean on this host: the analysis, the layers and the executor."""
