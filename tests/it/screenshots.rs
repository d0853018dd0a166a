//! Pictures: their size, and that their points map to `clickAt` as the reply says.

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Client, Project, Site, Text};

const CANVAS: &str = r#"<meta name=viewport content="width=device-width"><body style="margin:0;height:30000px">
    <canvas id=c width=360 height=400 style="margin-top:900px"></canvas><script>
    const pen = c.getContext("2d"); pen.fillStyle = "red"; pen.fillRect(211, 137, 16, 16);
    c.onclick = (event) => document.title = pen.getImageData(event.offsetX, event.offsetY, 1, 1).data[0] ? "Hit" : "Miss";
    scrollTo(0, 800)</script>"#;

/// The picture's width and height, and the middle of what is red in it, as the browser decodes it.
async fn study(client: &Client, picture: &[u8]) -> [f64; 4] {
    let js = r#"(async () => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(atob(params.picture), (c) => c.charCodeAt(0))]));
        const {width, height} = image, pen = new OffscreenCanvas(width, height).getContext("2d");
        pen.drawImage(image, 0, 0);
        const {data} = pen.getImageData(0, 0, width, height);
        let [x, y, n] = [0, 0, 0];
        for (let i = 0; i < width * height; i++) if (data[4 * i] > 180 && data[4 * i + 1] < 90) { x += i % width; y += i / width; n++ }
        return `<${[width, height, x / n, y / n]}>` })()"#;
    let params = json!({"picture": base64::engine::general_purpose::STANDARD.encode(picture)});
    let reply = client.ok("act", json!({"steps": [{"do": "eval", "js": js}], "params": params})).await;
    let numbers = reply.rsplit_once('<').unwrap().1.split_once('>').unwrap().0;
    numbers.split(',').map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}

/// Applies what the reply says of one axis, such as `y*2-800`.
fn mapped(reply: &str, axis: char, value: f64) -> f64 {
    let Some((_, formula)) = reply.split_once("is `clickAt` ") else { return value };
    let terms = regex::Regex::new(&format!(r"{axis}(?:\*([\d.]+))?([-+]\d+)?")).unwrap().captures(formula).unwrap();
    let term = |index, absent| terms.get(index).map_or(absent, |term| term.as_str().parse().unwrap());
    value * term(1, 1.0) + term(2, 0.0)
}

#[tokio::test]
async fn a_target_on_a_canvas_is_found_and_hit_at_any_scale_and_no_side_is_over_2000() {
    let site = Site::pages(&[("/", CANVAS)]);
    for flags in [&[][..], &["--device=iPhone SE"]] {
        let client = Project::new(&[]).mcp(flags).await;
        client.ok("open", json!({"url": site.url("/")})).await;
        for asked in [json!({}), json!({"fullPage": true}), json!({"target": {"css": "canvas"}, "format": "png"})] {
            let shot = client.call("screenshot", asked.clone()).await;
            let [width, height, x, y] = study(&client, shot.image.as_ref().expect(&shot.text)).await;
            assert!(width <= 2000.0 && height <= 2000.0);
            shot.text.has(&format!("{width}x{height}")).has(if asked["fullPage"] == true {
                "cut to y 800-4800 of 30"
            } else {
                "clickAt"
            });
            let press = json!({"do": "clickAt", "x": mapped(&shot.text, 'x', x), "y": mapped(&shot.text, 'y', y)});
            let steps =
                json!([{"do": "eval", "js": "document.title = ''"}, press, {"do": "eval", "js": "document.title"}]);
            client.ok("act", json!({"steps": steps})).await.has("Hit");
        }
    }
}

#[tokio::test]
async fn animations_are_stilled_and_then_run_on() {
    let page = r#"<style>@keyframes go { to { translate: 900px } }</style>
        <div style="width:20px;height:20px;background:red;animation:go 2s linear infinite"></div>"#;
    let site = Site::pages(&[("/", page)]);
    let client = Project::new(&[]).mcp(&[]).await;
    client.ok("open", json!({"url": site.url("/")})).await;
    let [_, _, x, _] = study(&client, &client.call("screenshot", json!({})).await.image.unwrap()).await;
    assert!((x - 17.5).abs() < 1.5, "{x}");
    client
        .ok("act", json!({"steps": [{"do": "eval", "js": "document.getAnimations()[0].playState"}]}))
        .await
        .has("running");
}

#[test]
fn the_command_saves_each_format_and_the_trace_file_logs_it() {
    let (site, project) = (Site::pages(&[("/", "<button>Save</button>")]), Project::new(&[]));
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("calls.jsonl");
    let traced = format!("--trace-file={}", log.display());
    project.ok(&["open", &site.url("/"), &traced]);
    for (name, start) in [("a.png", &b"\x89PNG"[..]), ("a.pdf", b"%PDF"), ("a.jpg", b"\xff\xd8")] {
        let reply = project.ok(&["screenshot", name, &traced]);
        let path: String =
            reply.lines().find_map(|line| serde_json::from_str(line.strip_prefix("saved ")?).ok()).unwrap();
        assert!(std::fs::read(path).unwrap().starts_with(start));
    }
    project.ok(&["stop"]);
    let last: Value = serde_json::from_str(std::fs::read_to_string(log).unwrap().lines().last().unwrap()).unwrap();
    assert!(
        last["tool"] == "browser_screenshot"
            && last["duration_ms"].as_f64() > Some(0.0)
            && last["reply_bytes"].as_u64() > Some(0)
    );
}
