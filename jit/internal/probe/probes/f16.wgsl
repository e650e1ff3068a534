enable f16;

var<private> half: f16;
