use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

fn holds(text: &str, document: &Value, default: Quantifier) -> bool {
    let condition = Condition::parse(text).unwrap_or_else(|problem| panic!("{}", problem.reason.with_flags()));
    condition.evaluate(document, default, &Budget::for_one_answer()).unwrap().holds
}

fn sample() -> Value {
    json!({"name": "root", "sku": {"name": "S1"}, "properties": {
        "name": "inner", "a.b": "literal", "a": {"b": "nested"}, "Case": "upper", "case": "lower", "all": "é",
        "big": 9_007_199_254_740_993_u64, "size": "1024", "on": true, "none": null, "empty": [], "object": {"k": 1},
        "at": "2026-01-02T03:04:05+01:00", "pools": [{"s": "Up", "n": 1}, {"s": "Down", "n": 2}, {"n": 3}], "grid": [[1], [2, 3]],
    }})
}

#[test]
fn conditions_evaluate_as_expected_on_a_sample_document() {
    let document = sample();
    for text in [
        "name == inner",
        "$.name == root",
        "sku.name == s1",
        "a.b == literal",
        "a['b'] == nested",
        "Case == upper",
        "case == lower",
        "all == É",
        "big > 9007199254740992",
        "size > 999",
        "on == TRUE",
        "on != false",
        "at < 2026-01-02T02:04:06Z",
        "at < 2026-01-02T02:04:06",
        "at > 2026-01-02",
        "pools[-1].n == 3",
        "any pools[*].s == down",
        "pools[*].n in [1, 2.0, '3']",
        "count(pools[*].s) == 2",
        "count(empty[*]) == 0",
        "object exists",
        "count($.properties.pools[?@.s == 'up']) == 0",
        "$.properties.pools[*].s != Gone",
        "name != $.name",
        "name IN[inner]",
    ] {
        assert!(holds(text, &document, Quantifier::All), "{text}");
    }
    for text in [
        "big == 9007199254740992",
        "size == 1024.0",
        "on == yes",
        "on != yes",
        "on == 1",
        "big != many",
        "object != x",
        "none != x",
        "pools[*].s != Gone",
        "pools[*].s exists",
        "count(none) == 0",
        "count(pools[*].absent) == 0",
        "count($.absent[?@.x]) == 0",
        "count($..absent) == 0",
        "name != $.properties.pools[*].s",
        "name != $.properties.object",
        "name > 1",
        "pools[3].n != 1",
    ] {
        assert!(!holds(text, &document, Quantifier::All), "{text}");
    }
}

#[test]
fn jsonpath_selects_as_the_rfc_says() {
    let document =
        json!({"n": [0, 1, 2, 3, 4], "grid": [[1], [2, 3]], "o": [{"s": "ab"}, {"s": "Ab", "t": [1]}, {}], "k": 2});
    for (query, expected) in [
        ("$.n[1:3]", json!([1, 2])),
        ("$.n[::-2]", json!([4, 2, 0])),
        ("$.n[-2:]", json!([3, 4])),
        ("$.n[::0]", json!([])),
        ("$.n[9:-9:-3]", json!([4, 1])),
        ("$.n[0,0,-1]", json!([0, 0, 4])),
        ("$..S", json!(["ab", "Ab"])),
        ("$.n[?@ >= $.k && !(@ == 3)]", json!([2, 4])),
        ("$.grid[?@[?@ > 1]]", json!([[2, 3]])),
        ("$.o[?match(@.s, 'a.')].s", json!(["ab"])),
        ("$.o[?search(@.s, 'A|z')].s", json!(["Ab"])),
        ("$.o[?length(@.t) == 1 || count(@.*) == 0]", json!([{"s": "Ab", "t": [1]}, {}])),
        ("$.o[?@.t == $.grid[0]].s", json!(["Ab"])),
        ("$.o[?@.x == @.y && @.s != 'ab'].s", json!(["Ab"])),
        ("$.o[?value(@..t[0]) == 1.0].s", json!(["Ab"])),
    ] {
        let path = Path::parse(query).unwrap();
        assert_eq!(json!(path.values(&document, &Budget::for_one_answer()).unwrap()), expected, "{query}");
    }
}

#[test]
fn a_syntax_error_gives_its_position_or_cause() {
    for (text, expected) in [
        ("state = x", "column 7, at `= x`"),
        ("state == a b", "column 12"),
        ("state == 'open", "never closed"),
        ("a..b exists", "column 2"),
        ("a[?@.x] exists", "needs JSONPath"),
        ("state != ‘x’", "plain"),
        ("a == b&&c", "on its own"),
        ("a in []", "expected a value"),
        ("length(a) > 1", "only function"),
        ("any count(a) > 1", "takes no"),
        ("a > soon", "a number or an instant"),
        ("$.a.my-tag exists", "column 7"),
        ("$[?length(@.a)] exists", "must be compared"),
        ("$[?length(@.*) > 1] exists", "one value"),
        ("$[?match(@.a, 'x') == true] exists", "mistake"),
        ("$[?match(@.a, '(')] exists", "pattern"),
        ("$[?match(@.a, 'a)(b')] exists", "pattern"),
        (r"$[?match(@.a, '\\p{L}')] exists", "pattern"),
        ("$[?in(@.a, @.b)] exists", "no function"),
        (&format!("$[?{}@ exists", "length(".repeat(40)), "mistake"),
        (&"a".repeat(4097), "4 KiB"),
    ] {
        let reason = Condition::parse(text).unwrap_err().reason.with_flags();
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn a_costly_query_runs_out_of_budget() {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner, 1]));
    let long = json!({"text": "a".repeat(1 << 20)});
    for (text, document) in [("$..*..*..*..*..*..* exists", &deep), ("$[?search(@, '(a{20}){20}b')] exists", &long)] {
        let condition = Condition::parse(text).unwrap();
        assert!(condition.evaluate(document, Quantifier::All, &Budget::for_one_answer()).is_err(), "{text}");
    }
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn any_text(random: &mut Rng, pieces: &[&str]) -> String {
    (0..random.usize(..9)).map(|_| pick(random, pieces)).collect()
}

fn any_test(random: &mut Rng) -> Test {
    let operand = |random: &mut Rng| match random.u8(..5) {
        0 => Operand::Path(Path::parse(pick(random, &["$.name", "$.absent", "$['a ]'][0]"])).unwrap()),
        _ => {
            Operand::Literal(any_text(random, &["a", " ", "'", "\"", "\\", "$", ",", "]", "é", "=", "null", "1", "\n"]))
        }
    };
    match Operator::ALL[random.usize(..8)] {
        _ if random.u8(..4) == 0 => Test::In((0..random.u8(1..4)).map(|_| operand(random)).collect()),
        operator if operator.is_ordering() => Test::Compare(operator, Operand::Literal(random.i32(..).to_string())),
        operator => Test::Compare(operator, operand(random)),
    }
}

fn any_condition(random: &mut Rng, paths: &[&str]) -> Condition {
    let quantifier = [None, Some(Quantifier::All), Some(Quantifier::Any)][random.usize(..3)];
    Condition { quantifier, path: Path::parse(pick(random, paths)).unwrap(), test: any_test(random) }
}

#[test]
fn printing_and_parsing_round_trips() {
    let mut random = Rng::with_seed(1);
    for _ in 0..3000 {
        let mut condition = any_condition(
            &mut random,
            &["a", "any", "count", "a.b[0].my-tag", "a[*]['x == y']", "$..a[?@.b == ') ]']"],
        );
        match random.u8(..6) {
            0 => condition.test = Test::Exists,
            1 => {
                (condition.quantifier, condition.test) =
                    (None, Test::Count(Operator::ALL[random.usize(..6)], f64::from(random.i16(..)) / 4.0))
            }
            _ => {}
        }
        assert_eq!(Condition::parse(&condition.to_string()).as_ref(), Ok(&condition), "{condition}");
    }
}

#[test]
fn a_missing_value_satisfies_no_comparison() {
    let (mut random, document) = (Rng::with_seed(2), sample());
    for _ in 0..3000 {
        let condition = any_condition(
            &mut random,
            &["absent", "none", "empty", "empty[*].s", "pools[*].absent", "$.absent", "$..none", "name.deeper"],
        );
        for default in [Quantifier::All, Quantifier::Any] {
            assert!(!condition.evaluate(&document, default, &Budget::for_one_answer()).unwrap().holds, "{condition}");
        }
    }
}

#[test]
fn random_text_makes_no_parser_panic() {
    let mut random = Rng::with_seed(3);
    let conditions = [
        "a", "$", ".", "[", "]", "*", "?", "@", "(", ")", " ", "'", "\"", "\\", " == ", ">", " in ", " exists",
        "count(", "any ", "é", "1", ",", "\u{a0}",
    ];
    let ids = [
        "/",
        "/subscriptions/s",
        "/providers/",
        "a",
        "%",
        "%2F",
        "%2e",
        "?",
        "#",
        " ",
        "https://h",
        "C:",
        "\\",
        ".",
        "é",
        "'",
        "İ",
    ];
    for _ in 0..20_000 {
        crate::fuzz::condition(&any_text(&mut random, &conditions));
        crate::fuzz::resource_id(&any_text(&mut random, &ids));
        crate::fuzz::duration(&any_text(
            &mut random,
            &["1", "99", ".", ":", "P", "T", "h", "m", "ms", "d", " ", "é", "-"],
        ));
        crate::fuzz::script_parameters(&any_text(
            &mut random,
            &["-m", "-az", "ResourceR", ":", "\n", "\n", "1", "-", "é", "–", "-Verbose"],
        ));
    }
    let result = br#"{"changes":[{"resourceId":"x","changeType":"Modify","delta":[{"path":"tags.a","children":[{"path":0}]}]}]}"#;
    for _ in 0..5000 {
        let mut bytes = result.to_vec();
        bytes[random.usize(..result.len())] = random.u8(..);
        crate::fuzz::what_if(&bytes);
    }
}

#[test]
fn absent_is_the_opposite_of_exists() {
    let document =
        json!({"a": null, "b": "", "c": 0, "d": [], "some": [{"e": 1}, {}], "all": [{"e": 1}], "none": [{}]});
    let holds = |text: String| {
        let condition = Condition::parse(&text).unwrap();
        condition.evaluate(&document, Quantifier::All, &Budget::for_one_answer()).unwrap().holds
    };
    for path in ["a", "b", "c", "d", "missing", "some[*].e", "all[*].e", "none[*].e", "$.some[*].e"] {
        assert_ne!(holds(format!("{path} absent")), holds(format!("any {path} exists")), "{path}");
        assert_ne!(holds(format!("any {path} absent")), holds(format!("{path} exists")), "{path}");
    }
}
