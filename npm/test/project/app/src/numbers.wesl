const SEVEN = 7.0;
