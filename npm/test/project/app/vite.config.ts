import { defineConfig } from "vite";
import prewgsl from "vite-plugin-prewgsl";

export default defineConfig({ build: { target: "es2022" }, plugins: [prewgsl({ include: ["../common"] })] });
