const BIAS = 0.0;
