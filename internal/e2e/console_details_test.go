package e2e

import (
	"testing"

	"github.com/usher/usher/internal/testenv/browser"
	"github.com/usher/usher/queue"
)

// These share a browser, which takes longer to start than any of them to run.
func TestTheConsoleInAwkwardCases(t *testing.T) {
	s, tab := onSQLite(t), browser.Start(t)
	s.createRoom(`{"rate_per_minute": 0}`)
	s.crowd(3)
	s.openConsole(tab, adminKey)
	twoOperatorsPause(s, tab)
}

func twoOperatorsPause(s *site, tab *browser.Tab) {
	tab.Shows("#pause", "Pause")
	// The page cannot hear of the other's pause while this script runs.
	tab.Eval(`(other => {
		other.open("PATCH", "` + tourAdmin + `", false);
		other.send('{"mode": "paused"}');
		document.getElementById("pause").click();
	})(new XMLHttpRequest())`)
	tab.Shows("#pause", "Resume")
	s.Empty(tab.Eval(`document.querySelector("#status + .outcome").textContent`))

	s.patchRoom(`{"mode": "queue"}`)
	tab.Shows("#pause", "Pause")
	tab.Eval(`(button => new MutationObserver((_, observer) => {
		observer.disconnect();
		button.click();
		window.clicked = !button.disabled;
	}).observe(button, {childList: true}))(document.getElementById("pause"))`)
	s.patchRoom(`{"mode": "paused"}`)
	tab.Await("window.clicked", "false")
	s.Equal(queue.ModePaused, s.settings().Mode)
}
