"""How closely one analysis agrees with another, and at what cost."""
