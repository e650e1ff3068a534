// Package syntax reads one file of a template: its directives, conditions, macros and declarations.
// It opens no includes and evaluates nothing.
//
// A file is scanned once into a flat list of nodes, in which each branch knows where the next one
// starts, so a dead branch costs nothing. A node is parsed further when it is first asked for, and
// the result is kept. Nothing else changes after the scan, so a File is safe for concurrent use.
//
// The expander works on a [Node] directly. Tools use [Directive], which is a comparable handle on one.
package syntax
