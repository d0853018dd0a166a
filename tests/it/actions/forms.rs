//! `browser_form` on plain HTML.

use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use serde_json::json;

use super::Open;
use crate::support::{Site, Text};

const SETTINGS: &str = r#"<form><input name=q aria-label=Search><button>Go</button></form>
<form method=post action=/save>
  <div role=tablist onclick="for (const t of this.children) document.getElementById(t.getAttribute('aria-controls')).hidden = !(t.ariaSelected = t == event.target)">
    <b role=tab aria-controls=one aria-selected=true>General</b> <b role=tab aria-controls=two>Mail</b></div>
  <div id=one role=tabpanel>
    <label aria-label="What others call you">Username <input name=user></label> <input name=nick placeholder=Nickname> <input name=zip data-testid=postcode>
    <p>Plan</p><label><input type=radio name=plan value=f>Free plan</label><label><input type=radio name=plan value=p>Pro plan</label>
    <fieldset><legend>Days</legend><label><input type=checkbox name=day value=1 checked>Mon</label><label><input type=checkbox name=day value=2>Tue</label></fieldset>
    <label><input type=checkbox name=firm onchange="setTimeout(() => late.innerHTML = '<label>VAT <input name=vat></label>', 200)">Company</label><p id=late></p>
    <label>Land <select name=land onchange="setTimeout(() => city.innerHTML = '<option>Braga<option>Porto', 200)"><option>-<option>PT</select></label>
    <label>City <select name=city id=city></select></label></div>
  <div id=two role=tabpanel hidden><details><summary>Advanced</summary><label>Name * <input name=sender></label></details></div>
  <button type=button>Cancel</button><button>Save</button></form>"#;

#[tokio::test]
async fn a_form_is_filled_by_whatever_its_fields_are_called() {
    let page = Open::page(SETTINGS).await;
    let fields = json!({"VAT": "PT1", "Name": "Ops", "username": "ada", "Nickname": "A", "postcode": 4000, "Plan": "Pro", "Days": ["Tue"], "firm": true, "Land": "PT", "City": "Porto"});
    page.client
        .ok("form", json!({"fields": fields, "submit": true, "strict": true}))
        .await
        .has("submitted")
        .has("Thanks");
    assert_eq!(page.saved(), ["user=ada&nick=A&zip=4000&plan=p&day=2&firm=on&vat=PT1&land=PT&city=Porto&sender=Ops"]);
}

#[tokio::test]
async fn nothing_is_submitted_after_a_fault_nor_strictly_after_a_miss() {
    let page = Open::page(SETTINGS).await;
    let form = |fields, strict| json!({"fields": fields, "submit": "Save", "strict": strict});
    page.client
        .fails("form", form(json!({"Compny": "a", "Nickname": "b"}), true))
        .await
        .has("nothing was submitted")
        .has("nearest: e")
        .has("\"Company\"");
    page.client.fails("form", form(json!({"Land": "XX", "Nickname": "b"}), false)).await.has("no option \"XX\"");
    assert!(page.saved().is_empty());
    page.client
        .ok("form", form(json!({"Compny": "a", "Nickname": "c"}), false))
        .await
        .has("NOT FILLED")
        .has("submitted");
    page.saved().concat().has("user=&nick=c&");
}

#[tokio::test]
async fn within_tells_namesakes_apart() {
    let page = Open::page("<fieldset><legend>Billing</legend><input id=a aria-label=City></fieldset><fieldset><legend>Shipping</legend><input id=b aria-label=City></fieldset>").await;
    page.client.fails("form", json!({"fields": {"City": "x"}})).await.has("in \"Shipping\"");
    page.client
        .ok("form", json!({"fields": [{"target": {"label": "City"}, "value": "Faro"}], "within": "Shipping"}))
        .await;
    assert_eq!(page.eval("[a.value, b.value]").await, json!(["", "Faro"]));
}

#[tokio::test]
async fn a_rejected_submit_is_a_failure() {
    let html = r#"<form onsubmit="event.preventDefault(); m.ariaInvalid = m.value == 'a@b'; m.value == 'a@b' ? e.hidden = false : fetch('/save', {method: 'POST'}).then(() => e.hidden = true)">
        <label>Mail <input id=m type=email aria-describedby=e></label><p id=e hidden>Already taken</p><button>Save</button></form>"#;
    let site =
        Site::new(&[("/", html)], Router::new().route("/save", post(async || StatusCode::INTERNAL_SERVER_ERROR)));
    let page = Open::on(site, "/", &[]).await;
    let form = |mail| json!({"fields": {"Mail": mail}, "submit": true});
    page.client.fails("form", form("a")).await.has("\"Mail\": \"Please include an '@'");
    page.client.fails("form", form("a@b")).await.has("textbox \"Mail\": \"Already taken\"");
    page.client.fails("form", form("a@c")).await.has("failed with HTTP 500");
    assert_eq!(page.saved().len(), 1);
}

#[tokio::test]
async fn the_headings_of_a_table_are_no_fields() {
    let page = Open::page(
        "<table><tr><th><button aria-expanded=false aria-haspopup=menu>User</button><th>Role
         <tr><td><input type=checkbox id=c aria-label='Select row'><td><p>Admin</p></table>",
    )
    .await;
    let reply = page.client.fails("form", json!({"fields": {"User": "ada", "Role": true}})).await;
    reply.has("nothing shown matches \"User\"").has("nothing shown matches \"Role\"");
    assert_eq!(page.eval("c.checked").await, false);
    page.ok(json!([{"do": "read", "target": {"css": "table"}}])).await.has("read: \"User | Role\\n").has("| Admin");
}

#[tokio::test]
async fn a_picker_whose_items_have_no_roles_takes_its_options() {
    let picker = |caption: &str, on_pick: &str| {
        format!(
            r#"<section><div role=combobox tabindex=0 aria-expanded=false onclick="show(this, this.lastChild.hidden)">
            {caption}<div role=listbox hidden style="position:absolute" onclick="event.stopPropagation(); const item = event.target.closest('a'); {on_pick}">
            <a><b>reef</b> <small>rocks, no wreck</small></a> <a><b>wreck</b> <small>a ship</small></a></div></div><p>none</p></section>"#
        )
    };
    let script = "<script>function show(box, on) { box.ariaExpanded = on; box.lastChild.hidden = !on }</script>";
    let ticks = picker("Hazards", "item.classList.toggle('checked')");
    let shows = picker(
        "Worst",
        "show(this.parentNode, false); this.parentNode.nextSibling.textContent = item.firstChild.textContent",
    );
    let deaf = picker("Deaf", "show(this.parentNode, false)");
    let page = Open::page(&[script, &ticks, &shows, &deaf].concat()).await;
    for _ in 0..2 {
        page.client.ok("form", json!({"fields": {"Hazards": ["wreck"]}})).await.lacks("expanded");
        assert_eq!(
            page.eval("[...document.querySelectorAll('.checked b')].map((b) => b.textContent)").await,
            json!(["wreck"])
        );
    }
    page.ok(json!([{"do": "select", "target": "Worst", "option": "reef"}])).await.has(r#""none" -> "reef""#);
    page.fails(json!([{"do": "select", "target": "Deaf", "option": "reef"}])).await.has("was clicked");
}

#[tokio::test]
async fn a_rejection_is_found_in_a_field_that_was_not_filled_and_names_its_own_message() {
    let html = r#"<form onsubmit="event.preventDefault(); window[f.value].ariaInvalid = true; e.hidden = s.hidden = f.value != 'u'">
        <label>Fault <input id=f></label>
        <div><label for=u class=error>Link</label><p id=e hidden class=error-message>Enter a URL.</p><p><input id=u></p></div>
        <p id=s role=status hidden>Unsaved edits</p>
        <div role=radiogroup id=g><label><input type=radio name=t>Light</label><label><input type=radio name=t>Dark</label></div>
        <button>Save</button></form>"#;
    let page = Open::page(html).await;
    let form = |fault| json!({"fields": {"Fault": fault}, "submit": true});
    page.client.fails("form", form("g")).await.has("was rejected").has("radio \"Dark\": \"invalid\"");
    page.client.fails("form", form("u")).await.has("textbox \"Link\": \"Enter a URL.\"");
}

#[tokio::test]
async fn a_form_that_empties_itself_after_a_success_was_not_rejected() {
    let page = Open::page(
        r#"<form onsubmit="event.preventDefault(); a.value = b.value = ''; a.ariaInvalid = b.ariaInvalid = true">
        <label>Given <input id=a></label><label>Preset <input id=b value=x></label><button>Save</button></form>"#,
    )
    .await;
    page.client.ok("form", json!({"fields": {"Given": "y"}, "submit": true})).await.has("submitted");
}

#[tokio::test]
async fn free_tags_are_all_entered_or_the_call_fails() {
    let html = r#"<label for=t>Tags</label><div><input id=t hidden><ul id=chips><li><b>old</b><li><input
        onblur="if (this.value) this.parentNode.insertAdjacentHTML('beforebegin', `<li><b>${this.value}</b> <a>×</a>`); this.value = ''"></ul></div>
        <label>Plain <input></label>"#;
    let page = Open::page(html).await;
    let chips = "[...chips.querySelectorAll('b')].map((chip) => chip.textContent)";
    page.client.ok("form", json!({"fields": {"Tags": ["sea", "red buoy"]}})).await;
    assert_eq!(page.eval(chips).await, json!(["old", "sea", "red buoy"]));
    page.ok(json!([{"do": "reload"}, {"do": "form", "fields": {"Tags": "reef"}}])).await;
    assert_eq!(page.eval(chips).await, json!(["old", "reef"]));
    page.client.fails("form", json!({"fields": {"Plain": ["a", "b"]}})).await.has("makes no chip");
}

#[tokio::test]
async fn an_open_list_goes_before_its_namesakes_in_the_page() {
    let page = Open::page(
        r#"<body onclick="window.hit = event.target.id"><button id=outer>Priority</button><p id=cell>High</p><p id=name>Ann</p>
        <button aria-haspopup=menu aria-expanded=true aria-controls=m>Filter</button>
        <div role=menu id=m><p role=menuitem id=high>High 11<p role=menuitem id=inner>priority<p role=menuitem>Remove Ann</div>"#,
    )
    .await;
    for (target, hit) in [("High", "high"), ("Priority", "inner"), ("Ann", "name")] {
        page.ok(json!([{"do": "click", "target": target}])).await;
        assert_eq!(page.eval("hit").await, hit);
    }
}

#[tokio::test]
async fn code_and_paths_arrive_once_and_as_given() {
    let html = r#"<div class=monaco-editor><textarea aria-label=Code oninput="line.textContent = this.value.replaceAll('\n', '\n  ')"
        onpaste="event.preventDefault(); line.textContent = event.clipboardData.getData('text')"></textarea><pre class=view-line id=line></pre></div>
        <p><span id=folders></span><input aria-label=Path id=file
        oninput="const parts = this.value.split('/'); this.value = parts.pop(); parts.forEach((part) => folders.innerHTML += `<b>${part}</b>/`)"></p>"#;
    let page = Open::page(html).await;
    let code = "if x:\n    y\nz";
    page.client.ok("form", json!({"fields": {"Code": code, "Path": "a/b/c.py"}})).await;
    assert_eq!(page.eval("[line.textContent, folders.textContent + file.value]").await, json!([code, "a/b/c.py"]));
    page.ok(json!([{"do": "type", "target": "Path", "text": "d/e.py"}])).await;
    assert_eq!(page.eval("folders.textContent + file.value").await, "a/b/d/e.py");
}

#[tokio::test]
async fn a_field_that_submits_its_form_is_said_to_have_done_so() {
    let page = Open::page("<form method=post action=/save><label><input type=radio name=t value=d onchange=form.submit()>Dark</label></form>").await;
    page.client
        .fails("form", json!({"fields": {"Dark": true}, "submit": true}))
        .await
        .has("no button was pressed")
        .has("Thanks");
    assert_eq!(page.saved(), ["t=d"]);
}

#[tokio::test]
async fn classes_alone_make_a_dialog_and_switch_a_field_off() {
    let page = Open::page(
        r#"<input aria-label=Name id=behind><p style="margin-top:3000px"><button>Far</button></p>
        <div id=layer style="position:fixed;inset:0"><div class=modal><input aria-label=Name id=front>
        <p class=disabled style=pointer-events:none><input aria-label=Pattern></p><button onclick=layer.remove()>Close</button></div></div>"#,
    )
    .await;
    page.client.ok("form", json!({"fields": {"Name": "a"}})).await;
    assert_eq!(page.eval("[behind.value, front.value]").await, json!(["", "a"]));
    page.client.fails("form", json!({"fields": {"Pattern": "a"}})).await.has("is disabled");
    page.ok(json!([{"do": "click", "target": "Close"}])).await.has("button \"Far\"");
}
