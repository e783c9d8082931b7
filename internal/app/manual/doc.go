// Package manual has only tests. They type the commands of the tutorial and the runbooks into a shell, and compare the output with the page.
package manual
