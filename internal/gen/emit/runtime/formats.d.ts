// Each generated module has its own list of formats.
type TexelFormat = string;
