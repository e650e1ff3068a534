diagnostic(off, derivative_uniformity);

fn quiet() {
    @diagnostic(off, derivative_uniformity) {}
}
