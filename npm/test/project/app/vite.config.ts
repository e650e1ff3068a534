import { defineConfig } from "vite";
import prewgsl from "vite-plugin-prewgsl";

export default defineConfig({ plugins: [prewgsl({ include: ["../shared"] })] });
