//! What paths give, what masking leaves, and which bodies are refused.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::process::{Command, Stdio};

use milepost_content::Format::{self, Edifact, Json, X12, Xml};
use milepost_content::{Body, Namespaces, Path, Scope, Text, pretty};

const ORDER: &str = r#"<?xml version="1.0"?><!-- note --><Order xmlns:p="urn:p" no="7" p:rush="yes"><?go fast?>
<Buyer> Müller &amp; Co </Buyer><Line n="1"><Sku>A</Sku><Price>0.1</Price></Line><p:Note>a <b>bold</b> end</p:Note>
<Line n="2"><Sku>B</Sku><Price>0.2</Price><Line n="3"><Sku>C-1</Sku><Price>12</Price></Line></Line><Empty/></Order>"#;
const LINES: &str =
    r#"{"id": 12345678901234567890.10, "a b": null, "lines": [{"sku": "A\"", "n": 1}, {"sku": "B", "n": 2.50}]}"#;
const PURCHASE: &str = "ISA*00*  *00*  *ZZ*ACME   *ZZ*US*270104*0900*U*00401*1*0*T*>~GS*PO*ACME~ST*850*1~BEG*00*SA*PO-1~\
    N1*BY*Buyer~N4*Oslo~N1*ST*Dock~N4*Bergen~PO1*1*5*EA>X~PID*F*Bolt~PO1*2*6*EA~CTT*2~SE*9*1~ST*850*2~BEG*00*SA*PO-2~SE*3*2~GE*2~IEA*1~";
const ORDERS: &str = "UNA:+.? 'UNB+UNOC:3+ACME:14'UNH+1+ORDERS:D:96A'BGM+220+PO?+1'DTM+137:20270104:102'DTM+2:20270111:102'\
    FTX+AAI+++O?'Hara??'UNT+6+1'UNZ+1'";

fn path(format: Format, text: &str) -> Result<Path, String> {
    Path::parse(format, text, &Namespaces::from([("q".into(), "urn:p".into())]))
}

/// For each document, its values.
fn values(bytes: impl AsRef<[u8]>, format: Format, text: &str) -> Result<String, String> {
    let decoded = Text::decode(bytes.as_ref());
    let (body, path) = (Body::new(&decoded), path(format, text)?);
    let each = body.documents()?.into_iter().map(|document| Ok(body.values(&path, &document.scope)?.join(",")));
    Ok(each.collect::<Result<Vec<_>, String>>()?.join("|"))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn paths_give_values_as_they_were_written() {
    for (body, format, path, expected) in [
        (ORDER, Xml, "/Order/Buyer", "Müller & Co"),
        (ORDER, Xml, "//Line/@n", "1,2,3"),
        (ORDER, Xml, "/*/@q:rush", "yes"),
        (ORDER, Xml, "/Order/*:Note", "a bold end"),
        (ORDER, Xml, "/Order/Note", ""),
        (ORDER, Xml, "sum(/Order/Line/Price)", "0.3"),
        (LINES, Json, "$.id", "12345678901234567890.10"),
        (LINES, Json, "$.lines[*].sku", "A\",B"),
        (LINES, Json, "$.lines[?@.sku == 'B'].n", "2.50"),
        (LINES, Json, "$['a b']", ""),
        (PURCHASE, X12, "BEG03", "PO-1|PO-2"),
        (PURCHASE, X12, "ISA06", "ACME|ACME"),
        (PURCHASE, X12, "N102", "Buyer,Dock|"),
        (PURCHASE, X12, "N1[1=ST]/N401", "Bergen|"),
        (PURCHASE, X12, "PO1[1].3.2", "X|"),
        (PURCHASE, X12, "po1[2]/PID02", "|"),
        ("ST|850|1\nBEG|00|SA|PO-3\nSE|3|1\n", X12, "BEG-03", "PO-3"),
        (ORDERS, Edifact, "BGM.2", "PO+1"),
        (ORDERS, Edifact, "DTM[1=2].1.2", "20270111"),
        (ORDERS, Edifact, "FTX.4", "O'Hara?"),
        (ORDERS, Edifact, "UNB.2", "ACME"),
    ] {
        assert_eq!(values(body, format, path).as_deref(), Ok(expected), "{path}");
    }
}

#[test]
fn encodings_and_layouts_do_not_change_a_value() {
    let declared = |name: &str| format!("<?xml version=\"1.0\" encoding=\"{name}\"?>\r\n<a>Müller</a>");
    let latin = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    for bytes in [
        utf16(&format!("\u{feff}{}", declared("utf-16")), u16::to_le_bytes),
        utf16(&declared("utf-16"), u16::to_be_bytes),
        format!("\u{feff}\n\n{}", declared("utf-16")).into_bytes(),
        latin(&declared("ISO-8859-1")),
        "<!DOCTYPE a SYSTEM \"http://127.0.0.1:9/a.dtd\"><a><![CDATA[M]]>&#252;ller</a>".into(),
    ] {
        assert_eq!(values(&bytes, Xml, "/a").as_deref(), Ok("Müller"), "{}", bytes.escape_ascii());
    }
    assert_eq!(
        values(latin("UNB+UNOC:3'\r\nUNH+1+X'\r\nNAD+BY+Mül\r\nler'\r\n\u{1a}"), Edifact, "NAD.2").as_deref(),
        Ok("Müller")
    );
}

#[test]
fn costly_bodies_and_wrong_paths_are_refused() {
    let attributes =
        |name: &str, count| format!("<a {}/>", String::from_iter((0..count).map(|n| format!("{name}{n}='u{n}' "))));
    let nested = |depth| "<a>".repeat(depth) + "x" + &"</a>".repeat(depth);
    assert_eq!(values(nested(200), Xml, "/a").as_deref(), Ok("x"));
    for (body, format, path, phrase) in [
        (nested(100_000), Xml, "/a", "nested over 200"),
        (r#"<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>"#.into(), Xml, "/a", "entities"),
        (r#"<!DOCTYPE a [<!ENTITY b SYSTEM "file:///etc/hostname">]><a>&b;</a>"#.into(), Xml, "/a", "entities"),
        (format!("<!DOCTYPE a SYSTEM \"><!--\">{}<!-- --><a/>", nested(100_000)), Xml, "/a", "nested over"),
        ("<a><!--></a>--><![CDATA[</a>]]><?b </a>?><c d='/>'>".repeat(101), Xml, "/a", "nested over"),
        (attributes("b", 300), Xml, "/a", "256 attributes"),
        (attributes("xmlns:b", 200), Xml, "/a", "128 namespaces"),
        (format!("<a>{}</a>", "x".repeat(17 << 20)), Xml, "/a", "over 16 MiB"),
        (format!("<a>{}</a>", "<b/>".repeat(6000)), Xml, "//b[//b = //b]", "take too long"),
        ("<a><b></a>".into(), Xml, "/a", "not well-formed"),
        ("[".repeat(100_000), Json, "$[0]", "recursion limit"),
        ("ISA*00*cut".into(), X12, "BEG03", "cut short"),
        (LINES.into(), Xml, "/a", "the body is JSON"),
        (ORDER.into(), Xml, "/x:a", "prefix x is not defined"),
        (ORDER.into(), Xml, "/a[$n]", "not XPath 1.0"),
        (ORDER.into(), Xml, "upper-case(/a)", "no function upper-case"),
        (ORDER.into(), Xml, "count('a')", "nodes are needed"),
        (ORDER.into(), Xml, &"(".repeat(100), "nested over"),
        (PURCHASE.into(), X12, "BEG00", "like BEG03"),
    ] {
        let error = values(&body, format, path).unwrap_err();
        assert!(error.contains(phrase), "{path}: {error}");
    }
}

#[test]
fn masking_changes_nothing_else() {
    let masked = |bytes: &[u8], format, paths: &[&str]| {
        let (text, paths) = (Text::decode(bytes), Vec::from_iter(paths.iter().map(|text| path(format, text).unwrap())));
        Body::new(&text).masked(&Vec::from_iter(&paths)).unwrap().unwrap()
    };
    for (body, format, paths, expected) in [
        (
            "\n<a k = '1>2'><c x=\">\">4<![CDATA[1</c>]]>&amp;<d>1</d></c ><c/></a>",
            Xml,
            &["//c", "//d/text()", "/a/@k"][..],
            "\n<a k = '(masked)'><c x=\">\">(masked)</c ><c/></a>",
        ),
        (r#"{"c":1, "n": 2.50,"c" : {"d":[1]}}"#, Json, &["$..c"], r#"{"c":"(masked)", "n": 2.50,"c" : "(masked)"}"#),
        (
            "ST*1*1~REF*A*41>1~SE*2~ST*1*2~REF*A*7~",
            X12,
            &["/REF[1]02"],
            "ST*1*1~REF*A*(masked)~SE*2~ST*1*2~REF*A*(masked)~",
        ),
        ("UNH+1+X'FII+B+4?'1:Jo'", Edifact, &["FII.2"], "UNH+1+X'FII+B+(masked)'"),
    ] {
        assert_eq!(String::from_utf8(masked(body.as_bytes(), format, paths)).unwrap(), expected);
    }
    let wide = |text| utf16(text, u16::to_le_bytes);
    assert_eq!(masked(&wide("\u{feff}<a>ü<c>1</c></a>"), Xml, &["//c"]), wide("\u{feff}<a>ü<c>(masked)</c></a>"));
}

#[test]
fn an_outlines_paths_give_its_values() {
    for (text, format) in
        [(ORDER, Xml), (LINES, Json), (PURCHASE.split("ST*850*2").next().unwrap(), X12), (ORDERS, Edifact)]
    {
        let decoded = Text::decode(text.as_bytes());
        let body = Body::new(&decoded);
        let (outline, top) = (body.outline(&Namespaces::new()).unwrap(), body.documents().unwrap().remove(0).scope);
        let parse = |text: &str| Path::parse(format, text, &outline.namespaces).unwrap();
        let at = |text: &str, scope: &Scope<'_>| body.values(&parse(text), scope).unwrap().concat();
        assert!(outline.nodes.iter().any(|node| node.repeated.is_some() && node.value.is_some()));
        for (node, value) in outline.nodes.iter().filter_map(|node| Some((node, node.value.as_ref()?))) {
            assert_eq!(at(&node.path, &top), *value, "{}", node.path);
            if let Some((each, relative)) = &node.repeated {
                let scopes = body.each(&parse(each), &top).unwrap();
                assert!(
                    scopes.len() > 1 && scopes.iter().any(|scope| at(relative, scope) == *value),
                    "{each} {relative}"
                );
            }
        }
    }
}

#[test]
fn laying_out_keeps_the_text() {
    for (body, expected) in [
        (
            &b"<a x='1'> <b>1 &amp; 2</b><c></c><d/>x<e/></a>"[..],
            "<a x='1'>\n  <b>1 &amp; 2</b>\n  <c></c>\n  <d/>x<e/>\n</a>",
        ),
        (br#"{"a":[1.50,{}],"b\"":"x, {y"}"#, "{\n  \"a\": [\n    1.50,\n    {}\n  ],\n  \"b\\\"\": \"x, {y\"\n}"),
        (b"ST*850*1~BEG*00~", "ST*850*1~\nBEG*00~"),
        (b"<a></b></a>", "<a></b></a>"),
        (b"\0A", &format!("00000000  {:48} .A\n", "00 41")),
    ] {
        assert_eq!(pretty(body), expected);
    }
}

const XPATHS: &str = "/Order/@no; //Line[2]/Sku; (//Line)[3]/Sku; //Line[last()]/@n; count(//node()); count(//*[1]); \
    //Sku[. = 'B']/../@n; name(//*[local-name() = 'Note' and namespace-uri() = 'urn:p']); name(/*/@*[2]); \
    //Sku[. = 'C-1']/ancestor::*[2]/@n; count(//Price/ancestor-or-self::node()); //Empty/preceding-sibling::*[1]/@n; \
    //Buyer/following-sibling::Line[2]/@n; count(//b/following::*); count(//b/preceding::*); //Empty/preceding::Sku[2]; \
    count(//@n/..); count(//@n/self::node()); //Line[Price > 0.15][1]/Sku; //Price = 12; //Price != //Price; //Nope = false(); \
    //Sku < 1; '1.0' = 1; '1.0' = '1'; true() > 0; not(//Nope) and //Sku or 0; 7 mod -4 - -2 * 3 div 4; 1 div 0; 0 div 0; \
    round(2.5) + round(-2.5) + floor(-0.5) + ceiling(0.2); sum(//Price); number('1x'); count(//Sku | //Line/Sku | /); \
    concat(//Sku, '-', 1.50, true()); substring('12345', 1.5, 2.6); substring('12345', 0 div 0); substring(//Buyer, 3); \
    substring-before(//Line[@n=3]/Sku, '-'); substring-after('a', 'b'); translate('--aaa--', 'abc-', 'ABC'); \
    string-length(//Buyer); normalize-space(/); count(//*[starts-with(name(), 'p:') or contains(., 'C-')]); /comment(); \
    /*/processing-instruction(); //b/../text()[2]; count(/*/*[position() mod 2 = 1][position() > 1]); count(//Line//Sku); \
    count(/ Order / child :: Line [ @n ]); count(//*[*][not(@*)]); //Line[.//Price * 2 = 24]/@n; count(/descendant::Line[1])";

#[test]
#[ignore = "needs xmllint"]
fn xpath_agrees_with_xmllint() {
    for xpath in XPATHS.split("; ").map(|xpath| format!("string({xpath})")) {
        let mut command = Command::new("xmllint");
        let mut xmllint =
            command.args(["--xpath", &xpath, "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        xmllint.stdin.take().unwrap().write_all(ORDER.as_bytes()).unwrap();
        let theirs = xmllint.wait_with_output().unwrap();
        assert!(theirs.status.success(), "{xpath}");
        assert_eq!(values(ORDER, Xml, &xpath).unwrap(), String::from_utf8(theirs.stdout).unwrap().trim(), "{xpath}");
    }
}
