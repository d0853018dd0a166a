//! Each step, and how a program runs.

use serde_json::json;

use super::{Open, click, type_in};
use crate::support::{Site, Text};

#[tokio::test]
async fn a_program_is_checked_whole_and_stops_where_the_page_diverges() {
    let page = Open::page("<script>n=0</script><button onclick='this.title=++n'>Add</button>").await;
    page.fails(json!([click("Add"), {"do": "press"}]))
        .await
        .has("step 2: missing field `key`")
        .has(r#"{"do":"press", "key""#);
    page.client
        .fails("act", json!({"steps": [click("Add"), click("{{who}}")], "params": {}}))
        .await
        .has("\"who\" is missing");
    assert_eq!(page.eval("n").await, 0);
    let steps = json!([click("Add"), click("Ad d"), click("Add")]);
    page.fails(steps.clone())
        .await
        .has("step 2 click failed")
        .has("nearest: e1 button")
        .has("1 of 3 steps ran; step 3 did not");
    page.client.fails("act", json!({"steps": steps, "onFailure": "continue"})).await.has("2 of 3 steps ran");
    assert_eq!(page.eval("n").await, 3);
}

#[tokio::test]
async fn the_mouse_is_trusted() {
    let page = Open::page(
        "<style>body{margin:0} p{display:none} div:hover p{display:block}</style><button style='width:99px;height:99px'>B</button><div>Menu<p>Item</p></div>
         <script>log=[]; for (const type of ['click','dblclick','contextmenu']) addEventListener(type, (e)=>log.push(`${type} ${e.isTrusted} ${e.shiftKey} ${e.target.localName}`))</script>",
    )
    .await;
    page.ok(json!([
        {"do": "click", "target": "B", "modifiers": ["Shift"]}, {"do": "click", "target": "B", "button": "right"},
        {"do": "clickAt", "x": 5, "y": 5}, {"do": "dblclick", "target": "Menu"}, {"do": "hover", "target": "B"},
    ]))
    .await;
    let div = "click true false div";
    let expected = [
        "click true true button",
        "contextmenu true false button",
        "click true false button",
        div,
        div,
        "dblclick true false div",
    ];
    assert_eq!(page.eval("log").await, json!(expected));
    page.ok(json!([{"do": "hover", "target": "Menu"}])).await.has("\"Item\"");
    page.fails(json!([{"do": "clickAt", "x": 5000, "y": 5}])).await.has("outside the viewport");
}

#[tokio::test]
async fn dragging_works_by_pointer_and_by_html5() {
    let page = Open::page(
        r#"<p draggable=true ondragstart="event.dataTransfer.setData('text/plain','card')">Card</p>
           <p ondragover="event.preventDefault()" ondrop="this.textContent='Got '+event.dataTransfer.getData('text/plain')">Done column</p>
           <button id=k style="position:absolute;top:200px">Knob</button>
           <script>k.onpointerdown=(e)=>{k.setPointerCapture(e.pointerId); k.onpointermove=(e)=>e.buttons&&(k.style.left=e.clientX+'px')}</script>"#,
    )
    .await;
    page.ok(json!([{"do": "drag", "target": "Card", "to": "Done column"}])).await.has("Got card");
    page.ok(json!([{"do": "drag", "target": "Knob", "to": {"x": 400, "y": 210}}])).await;
    assert_eq!(page.eval("k.style.left").await, "400px");
}

#[tokio::test]
async fn the_keyboard_types_anything_anywhere() {
    let page = Open::page(
        "<input id=a aria-label=A type=email value=old onkeydown='keys.push(event.key)' onblur='left=true'><textarea id=b aria-label=B></textarea>
         <input id=c aria-label=C type=date><input id=d aria-label=D type=range step=5><div id=e aria-label=E contenteditable>old</div>
         <p><input maxlength=1 aria-label=Pin oninput='this.nextSibling.focus()'><input maxlength=1 id=f></p><script>keys=[]</script>",
    )
    .await;
    page.ok(json!([
        {"do": "type", "target": "A", "text": "er", "clear": false, "slowly": true}, {"do": "blur"}, type_in("B", "שלום 👩‍👩‍👧\n日本語"),
        type_in("C", "2030-12-31"), {"do": "setValue", "target": "D", "value": 35}, type_in("E", "new"), type_in("Pin", "42"),
    ]))
    .await;
    let values = page.eval("[a.value, keys, left, b.value, c.value, d.value, e.textContent, f.value]").await;
    assert_eq!(values, json!(["older", ["e", "r"], true, "שלום 👩‍👩‍👧\n日本語", "2030-12-31", "35", "new", "2"]));
    page.fails(json!([type_in("C", "31.12.2030")])).await.has("holds \"2030-12-31\"").has("write a date as");
    let press = |key| json!({"do": "press", "key": key});
    page.ok(json!([{"do": "focus", "target": "B"}, press("ControlOrMeta+a"), press("Shift+KeyX"), type_in("A", "")]))
        .await;
    assert_eq!(page.eval("[a.value, b.value]").await, json!(["", "X"]));
}

#[tokio::test]
async fn options_are_chosen_in_native_and_aria_controls() {
    let page = Open::page(
        r#"<select id=s aria-label=Size onchange="changed=true"><option>Small<option value=xl>Large<option disabled>Huge</select>
           <select id=m aria-label=Days multiple><option selected>Mon<option>Tue<option>Wed</select>
           <ul role=listbox aria-label=Pet onclick="event.target.ariaSelected=true"><li role=option>Cat<li role=option id=dog>Dog</ul>
           <button role=switch id=w aria-checked=true onclick="this.ariaChecked=this.ariaChecked=='false'">Wifi</button>
           <button role=combobox aria-label=Dead aria-controls=l onclick="l.hidden=false">None</button>
           <ul role=listbox id=l hidden onclick="this.hidden=true"><li role=option>Some</ul>"#,
    )
    .await;
    let select = |target, option| json!({"do": "select", "target": target, "option": option});
    page.ok(json!([select("Size", json!("xl")), select("Days", json!(["tue", "Wed"])), select("Pet", json!("Dog")), {"do": "check", "target": "Wifi", "checked": false}])).await;
    let chosen = page
        .eval("[s.value, changed, [...m.selectedOptions].map((o) => o.text), dog.ariaSelected, w.ariaChecked]")
        .await;
    assert_eq!(chosen, json!(["xl", true, ["Tue", "Wed"], "true", "false"]));
    page.fails(json!([select("Size", json!("Medium"))])).await.has(r#"it has "Small", "Large""#);
    page.fails(json!([select("Size", json!("Huge"))])).await.has("is disabled");
    page.fails(json!([select("Dead", json!("Some"))])).await.has("shows \"None\"");
}

#[tokio::test]
async fn steps_work_in_frames_and_shadow_roots() {
    let inner = Site::pages(&[
        (
            "/",
            "<form method=post action=/save><input name=n aria-label=Far><select name=s aria-label=Pick><option>a<option>b</select></form>",
        ),
        ("/save", "Thanks"),
    ]);
    let page = Open::page(&format!(
        r#"<div id=h></div><div style="height:900px"></div><iframe src="http://localhost:{}/"></iframe>
           <script>root=h.attachShadow({{mode:'closed'}}); root.innerHTML='<input aria-label=Shy><label><input type=checkbox>Tick</label>'</script>"#,
        inner.port
    ))
    .await;
    page.ok(json!([type_in("Shy", "in"), {"do": "check", "target": "Tick"}, {"do": "select", "target": "Pick", "option": "b"}, type_in("Far", "out"), {"do": "press", "key": "Enter"}])).await.has("Thanks");
    assert_eq!(page.eval("[root.firstChild.value, root.querySelector('[type]').checked]").await, json!(["in", true]));
    assert_eq!(inner.requests("/save")[0].body, "n=out&s=b");
}

#[tokio::test]
async fn steps_move_between_pages_tabs_and_sections() {
    let page = Open::page(
        "<div role=tablist onclick='for (const t of this.children) t.ariaSelected=t==event.target'><b role=tab aria-selected=true>One</b> <b role=tab id=two>Two</b></div>
         <details><summary>More</summary>Inside</details>",
    )
    .await;
    page.fails(json!([{"do": "back"}])).await.has("no earlier page");
    let expand = json!({"do": "expand", "target": "More"});
    page.ok(
        json!([{"do": "selectTab", "path": ["Two"]}, expand, expand, {"do": "resize", "width": 400, "height": 300}]),
    )
    .await
    .has("Inside");
    assert_eq!(page.eval("[two.ariaSelected, innerWidth]").await, json!(["true", 400]));
    page.ok(json!([{"do": "goto", "url": "/save"}, {"do": "back"}, {"do": "assert", "text": "More"}, {"do": "forward"}, {"do": "assert", "url": "/sa*"}])).await;
    let before = page.saved().len();
    page.ok(json!([{"do": "reload"}])).await.has("Thanks");
    assert_eq!(page.saved().len(), before + 1);
    page.fails(json!([{"do": "goto", "url": "chrome://version"}])).await.has("refused");
}

#[tokio::test]
async fn scrolling_finds_what_a_virtual_list_has_not_drawn() {
    let page = Open::page(
        "<div id=p style='height:90vh;overflow:auto' onscroll='draw()'><div style='height:6000px'><p id=r style='position:sticky;top:0'></div></div>
         <script>draw=()=>r.textContent='Row '+Math.floor(p.scrollTop/1000); draw()</script>",
    )
    .await;
    page.ok(json!([{"do": "scroll", "dy": 1100}])).await.has("Row 1");
    page.ok(json!([{"do": "scroll", "until": "Row 4"}])).await.has("Row 4");
    page.fails(json!([{"do": "scroll", "until": "Row 9"}])).await.has("scrolled to the end");
    page.ok(json!([{"do": "scroll", "until": "top"}])).await;
    assert_eq!(page.eval("p.scrollTop").await, 0);
}

#[tokio::test]
async fn steps_wait_assert_and_read() {
    let page = Open::page(
        "<button onclick=\"this.disabled=true; setTimeout(()=>p.textContent='Ready now',1200)\">Start</button><p id=p>Working</p><input aria-label=V value=7>",
    )
    .await;
    page.fails(json!([{"do": "waitFor", "text": "Ready", "ms": 50}])).await.has("does not show \"Ready\"");
    page.fails(json!([{"do": "assert", "target": "V", "value": "8"}])).await.has("holds \"7\"");
    page.ok(json!([
        click("Start"), {"do": "waitFor", "textGone": "Working"}, {"do": "settle"}, {"do": "assert", "target": "Start", "state": "disabled"},
        {"do": "assert", "target": "Stop", "state": "hidden"}, {"do": "read", "target": {"css": "#p"}}, {"do": "read", "target": "V"},
    ]))
    .await
    .has("step 6 read: \"Ready now\"")
    .has("step 7 read: \"7\"");
}

#[tokio::test]
async fn scripts_run_once_in_the_page_s_world() {
    let page = Open::page("<meta http-equiv=Content-Security-Policy content=\"script-src 'unsafe-inline'\"><p id=p>Text</p><script>n=0</script>").await;
    assert_eq!(
        page.eval("const a = {}; a.a = a; await 0; [a, 1n, new Set([p])]").await,
        json!([{"a": "(circular)"}, "1", ["<p#p>"]])
    );
    page.fails(json!([{"do": "eval", "js": "n++, JSON.parse('{')"}])).await.has("threw \"SyntaxError");
    assert_eq!(page.eval("if (n) return n").await, 1);
    let program = json!({"steps": [{"do": "eval", "target": "Text", "js": "(el) => el.id + params.v + '{{v}}'"}], "params": {"v": "'\n"}});
    page.client.ok("act", program).await.has(r#"eval: "p'\n{{v}}""#);
    page.ok(json!([{"do": "eval", "js": "'x'.repeat(50000)"}])).await.has("left out");
}
