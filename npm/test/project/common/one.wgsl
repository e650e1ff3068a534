const ONE = 1.0;
