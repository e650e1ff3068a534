fn wait() { textureBarrier(); }
