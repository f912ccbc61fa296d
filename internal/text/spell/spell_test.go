package spell

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{
		"tpye": "type", "TYPE": "type", "tp": "", "mix": "min max", "requrd": "required", "rqrd": "", "größe": "grösse",
	} {
		if got := strings.Join(Nearest(word, []string{"type", "min", "max", "required", "grösse"}), " "); got != want {
			t.Errorf("%s: %q, want %q", word, got, want)
		}
	}
}

func TestAnOppositeIsNoNearMiss(t *testing.T) {
	for a, b := range map[string]string{
		"min_price": "max_price", "priceMin": "priceMax", "minimum": "maximum", "lock_user": "unlock_user", "get_role": "set_role",
		"encrypt": "decrypt", "include": "exclude", "import_all": "export_all", "reversible": "irreversible", "activate": "deactivate", "AMOUNT_LT": "amount_gt",
		"accept": "except",
	} {
		if near := append(Nearest(a, []string{b}), Nearest(b, []string{a})...); near != nil {
			t.Errorf("%s and %s give %v", a, b, near)
		}
	}
	if near := Nearest("mn_price", []string{"max_price", "min_price"}); len(near) != 1 || near[0] != "min_price" {
		t.Error(near)
	}
}

func TestANegationIsNeitherAddedNorDropped(t *testing.T) {
	for word, want := range map[string]string{
		"no_pattern": "not_pattern", "nor_pattern": "not_pattern", "nt_pattern": "not_pattern", "not_patern": "not_pattern", "or_patern": "or_pattern",
		"ot_pattern": "", "ont_pattern": "", "host_pattern": "", "all_of": "", "not": "",
	} {
		if got := strings.Join(Nearest(word, []string{"pattern", "or_pattern", "not_pattern", "any_of"}), " "); got != want {
			t.Errorf("%s: %q, want %q", word, got, want)
		}
	}
	if near := Nearest("not_pattern", []string{"or_pattern"}); near != nil {
		t.Error(near)
	}
}
