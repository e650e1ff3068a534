// Package docs holds the manual, and a test that keeps its Go snippets true.
package docs
