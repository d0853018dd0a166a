//! `--tools playwright`: its schemas against the real Playwright MCP's, and each tool on a page.

use std::process::Stdio;

use rmcp::ServiceExt;
use serde_json::{Value, json};

use crate::support::{Project, Site, Text, packages};

const PAGE: &str = r#"<title>Order</title>
<form action="/order" method="post">
  <input id="name" name="name" aria-label="Name"> <input name="note" aria-label="Note">
  <label><input id="gift" name="gift" type="checkbox"> Gift</label>
  <select id="size" name="size" aria-label="Size"><option>Small</option><option>Large</option></select>
  <input id="file" type="file" aria-label="Scan" onchange="out.textContent = 'got ' + this.files[0].name">
  <button>Send</button>
</form>
<button id="ask" onclick="out.textContent = 'hello ' + prompt('Who?')" onmouseenter="out.textContent = 'hovered'">Ask</button>
<p id="from" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'a card')">Card</p>
<p id="to" ondragover="return false" ondrop="out.textContent = 'dropped ' + event.dataTransfer.getData('text/plain'); return false">Pile</p>
<p id="out"></p>
<script>console.log('just so you know'); console.error('it broke'); fetch('/api/user')</script>"#;

#[tokio::test]
async fn tools_have_the_real_servers_names_and_parameters() {
    let (project, folder) = (Project::new(&[]), packages::npm(&["@playwright/mcp@0.0.86"]));
    let mut command = tokio::process::Command::new(folder.join("node_modules/.bin/playwright-mcp"));
    command.current_dir(&project.root).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = command.spawn().unwrap();
    let real = ().serve((server.stdout.take().unwrap(), server.stdin.take().unwrap())).await.unwrap();
    let theirs = real.list_all_tools().await.unwrap();
    let ours = project.mcp(&["--tools", "playwright"]).await.peer().list_all_tools().await.unwrap();

    let mut differences = Vec::new();
    for tool in &theirs {
        let Some(own) = ours.iter().find(|own| own.name == tool.name) else {
            differences.push(format!("-{}", tool.name));
            continue;
        };
        let [real, own] = [tool, own].map(|tool| Value::from(tool.input_schema.as_ref().clone()));
        for (name, schema) in real["properties"].as_object().unwrap() {
            let kind = schema["type"].as_str().or(schema["anyOf"][0]["type"].as_str());
            if own["properties"][name]["type"].as_str() != kind {
                differences.push(format!("-{}.{name}", tool.name));
            }
        }
        let added = own["properties"].as_object().unwrap().keys().filter(|name| real["properties"][name].is_null());
        differences.extend(added.filter(|name| *name != "allowSubmit").map(|name| format!("+{}.{name}", tool.name)));
        for required in own["required"].as_array().into_iter().flatten() {
            assert!(real["required"].as_array().unwrap().contains(required), "{}.{required}", tool.name);
        }
    }
    differences.sort();
    let documented = [
        "-browser_console_messages.all",
        "-browser_network_request.part",
        "-browser_network_requests.all",
        "-browser_run_code_unsafe",
        "-browser_snapshot.depth",
    ];
    assert_eq!((differences, ours.len()), (documented.map(String::from).into(), theirs.len() - 1));
}

#[tokio::test]
async fn a_form_is_filled_and_sent_as_a_playwright_prompt_would() {
    let site = Site::pages(&[("/", PAGE), ("/order", "<h1>Thank you</h1>")]);
    let client = Project::new(&[]).mcp(&["--tools", "playwright"]).await;
    client.fails("snapshot", json!({})).await.has("browser_navigate");
    client.ok("navigate", json!({"url": site.url("/")})).await;
    let found = client.ok("find", json!({"regex": "/textbox .note/i"})).await;
    let note = found.lacks("Name").split(' ').next().unwrap();
    let fields = json!([
        {"target": "#name", "name": "Name", "type": "textbox", "value": "Ada"},
        {"target": "getByLabel('Gift')", "name": "Gift", "type": "checkbox", "value": "true"},
    ]);
    client.ok("fill_form", json!({"fields": fields})).await;
    client.ok("select_option", json!({"target": "#size", "values": ["Large"]})).await;
    client.ok("type", json!({"element": "the note", "ref": note, "text": "soon"})).await;
    client.ok("press_key", json!({"key": "!"})).await;
    client.ok("click", json!({"target": "getByRole('button', { name: 'Send' })"})).await.has("Thank you");
    assert_eq!(site.requests("/order")[0].body, "name=Ada&note=soon%21&gift=on&size=Large");
    client.ok("wait_for", json!({"text": "Thank you", "time": 5})).await;
    client.ok("navigate_back", json!({})).await.has("Send");
}

#[tokio::test]
async fn pointers_dialogs_files_and_scripts_take_effect() {
    let (project, site) = (Project::new(&[("scan.txt", "x")]), Site::pages(&[("/", PAGE)]));
    let client = project.mcp(&["--tools", "playwright"]).await;
    client.ok("navigate", json!({"url": site.url("/")})).await;
    client.ok("hover", json!({"target": "#ask"})).await.has("hovered");
    client.ok("click", json!({"target": "#ask"})).await.has("Who?");
    client.ok("handle_dialog", json!({"accept": true, "promptText": "Ada"})).await.has("hello Ada");
    client.ok("click", json!({"target": "#file"})).await;
    client.ok("file_upload", json!({"paths": [project.root.join("scan.txt")]})).await.has("got scan.txt");
    client.ok("drag", json!({"startTarget": "#from", "endTarget": "#to"})).await.has("dropped a card");
    client.ok("drop", json!({"target": "#to", "data": {"text/plain": "a note"}})).await.has("dropped a note");
    client.ok("evaluate", json!({"target": "#to", "function": "(element) => element.id + 1"})).await.has("to1");

    client.ok("resize", json!({"width": 654, "height": 400})).await;
    client.ok("emulate_media", json!({"colorScheme": "dark"})).await;
    let function = "() => `${innerWidth} ${matchMedia('(prefers-color-scheme: dark)').matches}`";
    client.ok("evaluate", json!({"function": function})).await.has("654 true");
}

#[tokio::test]
async fn logs_pictures_and_tabs_are_read() {
    let (project, site) =
        (Project::new(&[]), Site::pages(&[("/", PAGE), ("/api/user", "Ada"), ("/help", "<h1>Help</h1>")]));
    let client = project.mcp(&["--tools", "playwright"]).await;
    client.ok("navigate", json!({"url": site.url("/")})).await;
    client.ok("console_messages", json!({"level": "info"})).await.has("just so you know");
    client.ok("console_messages", json!({"level": "error"})).await.has("it broke").lacks("just so");
    let listed = client.ok("network_requests", json!({"static": false, "filter": "/api/.*er"})).await;
    let index: String =
        listed.has("/api/user").chars().skip_while(|c| !c.is_ascii_digit()).take_while(char::is_ascii_digit).collect();
    client.ok("network_request", json!({"index": index})).await.has("Ada");
    assert!(client.call("take_screenshot", json!({"scale": "css"})).await.image.unwrap().starts_with(b"\x89PNG"));
    client.ok("snapshot", json!({"filename": "view.txt"})).await.lacks("Send");
    std::fs::read_to_string(project.root.join("view.txt")).unwrap().has("Send");

    client.ok("tabs", json!({"action": "new", "url": site.url("/help")})).await.has("/help\" (current)");
    client.ok("snapshot", json!({})).await.has("Help");
    client.ok("tabs", json!({"action": "select", "index": 0})).await;
    client.ok("find", json!({"text": "send"})).await.has("button \"Send\"");
    client.ok("tabs", json!({"action": "close", "index": 1})).await.lacks("/help");
    client.ok("close", json!({})).await;
    client.ok("tabs", json!({"action": "list"})).await.has("no tab is open");
}
