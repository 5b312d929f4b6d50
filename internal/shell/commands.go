package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

const help = `End a statement with a semicolon. SET option = value; holds until you leave.

  \d            list the tables and views
  \d NAME       list the columns of one
  \format NAME  print answers as table, vertical, csv, json or jsonl
  \x            switch between table and vertical
  \i FILE       run the statements in a file
  \q            leave, as Ctrl-D does

Tab completes tables, columns and keywords. Up and Ctrl-R find earlier statements.
Ctrl-C cancels the running query, or drops what you have typed.
`

var errQuit = errors.New("quit")

var (
	commandNames = []string{`\d`, `\format`, `\x`, `\i`, `\q`, `\?`}
	// commandWords are what people type before they know the commands.
	commandWords = map[string]string{"help": `\?`, "exit": `\q`, "quit": `\q`}
)

func (p *prompt) obey(ctx context.Context, command string) error {
	name, argument, _ := strings.Cut(command, " ")
	switch argument = strings.TrimSpace(argument); name {
	case `\q`:
		return errQuit
	case `\?`, `\h`:
		p.say(help)
		return nil
	case `\d`, `\dt`:
		if argument == "" {
			return p.Run(ctx, "SHOW TABLES")
		}
		return p.Run(ctx, "DESCRIBE "+argument)
	case `\x`:
		if p.format == Vertical {
			return p.setFormat(string(Table))
		}
		return p.setFormat(string(Vertical))
	case `\format`:
		return p.setFormat(cmp.Or(argument, string(p.format)))
	case `\i`:
		return p.include(ctx, argument)
	}
	return fmt.Errorf(`there is no command %s; \? lists them`, name)
}

func (p *prompt) setFormat(name string) error {
	err := p.format.Set(name)
	if err == nil {
		p.say("The format is " + string(p.format) + ".\n")
	}
	return err
}

func (p *prompt) include(ctx context.Context, path string) error {
	if path == "" {
		return errors.New(`\i needs the name of a file`)
	}
	return p.RunFile(ctx, path)
}

// RunFile is Run for the script in a file.
func (s *Shell) RunFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	script, err := ReadScript(file)
	if err != nil {
		return err
	}
	if err := s.Run(ctx, script); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
