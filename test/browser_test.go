package test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "save pictures of the console, light and dark, in this `folder`")

// patience bounds each wait. Only a failing test uses it up, so it is long enough for an overloaded machine.
const patience = 2 * time.Minute

// A page is a tab of headless Chromium. Its methods end the test when they fail.
type page struct {
	t   *testing.T
	ctx context.Context
}

// open loads a page. A script error or a breach of the content security policy fails the test. A request that the API
// refuses or that does not reach it does not, since the page is meant to show that.
func open(t *testing.T, url string) page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox refuses to run as root
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience),
	)
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser may ask for the icon again whenever the address changes, and so while a test has cut it off.
			isAPI, isIcon := !strings.Contains(message.URL, "/console/"), strings.HasSuffix(message.URL, "/icon.svg")
			isRefused, isCutOff := strings.Contains(message.Text, "status of 4"), strings.Contains(message.Text, "net::ERR_")
			expected := message.Source == "network" && (isAPI && isRefused || (isAPI || isIcon) && isCutOff)
			if message.Type == chromedp.ConsoleError && !expected || message.Type == chromedp.ConsoleException {
				t.Errorf("the browser logged: %s %s", message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-done
	})
	p := page{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 760), chromedp.Navigate(url))
	return p
}

func perform[T any](p page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	perform(p, chromedp.Steps(steps...))
}

// click aims again if the page has moved under the pointer, and keeps a click that misses from what it would hit.
func (p page) click(selector string) {
	p.t.Helper()
	aim := fmt.Sprintf(`{
		window.aim?.abort();
		window.aim = new AbortController();
		for (const type of ["mousedown", "click"]) addEventListener(type, (event) => {
			if (!event.target.closest(%q)) event.preventDefault(), event.stopPropagation();
			else if (type === "click") aim.abort();
		}, { capture: true, signal: aim.signal });
	}`, selector)
	p.await("a click lands on "+selector, func() bool {
		p.do(chromedp.Evaluate[chromedp.Void](aim), chromedp.Click(chromedp.CSS(selector)))
		return perform(p, chromedp.Evaluate[bool](`aim.signal.aborted`))
	})
}

// press types keys into whatever has the focus.
func (p page) press(keys string, modifiers ...chromedp.Modifier) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// commandKey is what the editor's shortcuts are held with.
func commandKey() chromedp.Modifier {
	if runtime.GOOS == "darwin" {
		return chromedp.ModifierMeta
	}
	return chromedp.ModifierCtrl
}

// write pastes over the editor's text. The cursor ends up at the sign ‸, or else at the end.
func (p page) write(sql string) {
	p.t.Helper()
	before, after, _ := strings.Cut(sql, "‸")
	p.do(chromedp.Focus(chromedp.CSS("#sql")))
	p.press("a", commandKey())
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", %q);
		document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
	}`, before+after)))
	p.press(strings.Repeat(kb.ArrowLeft, utf8.RuneCountInString(after)))
}

// retype replaces the text of an input or an editor, from the keyboard.
func (p page) retype(selector, text string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)))
	p.press("a", commandKey())
	p.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
		return err
	}))
}

// query replaces the editor's text, and runs it from the keyboard.
func (p page) query(sql string) {
	p.t.Helper()
	p.write(sql)
	p.press(kb.Enter, commandKey())
}

// texts returns the text of each element that matches, as it is now.
func (p page) texts(selector string) []string {
	p.t.Helper()
	return perform(p, chromedp.Evaluate[[]string](
		fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (element) => element.textContent)`, selector)))
}

// expect waits until the elements that match hold exactly these texts.
func (p page) expect(selector string, want ...string) {
	p.t.Helper()
	var got []string
	if !eventually(func() bool { got = p.texts(selector); return slices.Equal(got, want) }) {
		p.giveUp(fmt.Sprintf("%s holds %q, want %q", selector, got, want))
	}
}

// expectPart waits until an element that matches has a text within its own.
func (p page) expectPart(selector, part string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s has %q", selector, part), func() bool { return strings.Contains(strings.Join(p.texts(selector), "\n"), part) })
}

func (p page) expectToFit() {
	p.t.Helper()
	p.await("the page does not scroll sideways", func() bool {
		return perform(p, chromedp.Evaluate[bool](
			`Array.from(document.querySelectorAll("html, main, .page")).every((box) => box.scrollWidth <= box.clientWidth)`))
	})
}

func (p page) await(what string, done func() bool) {
	p.t.Helper()
	if !eventually(done) {
		p.giveUp("waited in vain until " + what)
	}
}

func (p page) giveUp(reason string) {
	p.t.Helper()
	p.t.Fatalf("%s; the page says:\n%.2000s", reason, p.texts("body"))
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// copied returns what an action puts on the clipboard, which itself is left alone.
func (p page) copied(action func()) string {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](`void (window.copied = new Promise((resolve) => {
		navigator.clipboard.writeText = async (text) => resolve(text);
	}))`))
	action()
	return perform(p, chromedp.Evaluate[string](`copied`, chromedp.EvalAwaitPromise))
}

// download clicks an element, and returns the file that the browser saves.
func (p page) download(selector string) string {
	p.t.Helper()
	folder := p.t.TempDir()
	p.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
		return err
	}))
	p.click(selector)
	var content []byte
	p.await("a file is saved", func() bool {
		if files, _ := filepath.Glob(filepath.Join(folder, "gamay-*")); len(files) == 1 && filepath.Ext(files[0]) != ".crdownload" {
			content, _ = os.ReadFile(files[0])
		}
		return len(content) > 0
	})
	return string(content)
}

func (p page) preferColors(scheme string) {
	p.t.Helper()
	p.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
}

// screenshot saves the page for a person to look at, when the flag asks for that.
func (p page) screenshot(name string) {
	p.t.Helper()
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		p.preferColors(scheme)
		file := filepath.Join(*screenshots, name+"-"+scheme+".png")
		if err := os.WriteFile(file, perform(p, chromedp.CaptureScreenshot()), 0o644); err != nil {
			p.t.Fatal(err)
		}
	}
}
