//! The ways in which drivers claim what did not happen.

use axum::Router;
use axum::routing::post;
use serde_json::json;

use super::{Open, click, type_in};
use crate::support::{Site, Text};

async fn traps() -> Open {
    Open::on(Site::fixture("actions", Router::new().route("/did/{what}", post(async || ""))), "/faults", &[]).await
}

fn effects(page: &Open) -> Vec<String> {
    page.site.requests("/did/").into_iter().map(|request| request.path["/did/".len()..].to_owned()).collect()
}

#[tokio::test]
async fn what_cannot_be_clicked_is_refused_with_the_reason() {
    let page = traps().await;
    page.fails(json!([click("Under glass")])).await.has("covered by \"div#glass\"");
    page.fails(json!([click("Not yet")])).await.has("is disabled");
    page.fails(json!([click("Keep note")])).await.has("not submitted").has("\"Note\": \"Please fill");
    page.fails(json!([click("Fell")])).await.has("3 elements match").has("in \"Alder\"").has("in \"Cedar\"");
    page.fails(json!([{"do": "check", "target": "Stuck box"}])).await.has("is not checked");
    assert_eq!(effects(&page), [""; 0]);
    // Its form empties itself after a success, which is no second rejection.
    page.client.ok("form", json!({"fields": {"Note": "n"}, "submit": true})).await;
    assert_eq!(effects(&page), ["note"]);
}

#[tokio::test]
async fn what_is_hard_to_reach_is_clicked_once() {
    let page = traps().await;
    let styled = json!({"do": "check", "target": "Styled box"});
    let steps = [
        click("Far below"),
        click("Deep in a pane"),
        click("wraps over"),
        styled.clone(),
        styled,
        click("Bring in"),
        click("Sliding"),
    ];
    page.ok(json!(steps)).await.has("7 steps ran");
    assert_eq!(effects(&page), ["far", "deep", "link", "styled", "slid"]);
}

#[tokio::test]
async fn a_button_that_a_script_moves_is_clicked_where_it_stops() {
    let page = Open::page(
        "<button id=b style='position:absolute' onclick='at=this.offsetLeft'>Go</button>
         <script>function slide(x){b.style.left=x+'px'; if(x>0) requestAnimationFrame(()=>slide(x-10))}</script>",
    )
    .await;
    page.ok(json!([{"do": "eval", "js": "slide(600)"}, click("Go")])).await;
    assert_eq!(page.eval("at").await, 0);
}

#[tokio::test]
async fn a_button_that_moves_on_slow_frames_is_clicked_where_it_stops() {
    let page = Open::page(
        "<button id=b style='position:absolute;width:300px' onclick='at=this.offsetLeft'>Go</button>
         <script>function stall(){const end=performance.now()+80; while(performance.now()<end);}
         function slide(x){b.style.left=x+'px'; if(x>0){requestAnimationFrame(()=>slide(x-5)); requestAnimationFrame(stall)}}</script>",
    )
    .await;
    page.ok(json!([{"do": "eval", "js": "slide(100)"}, click("Go")])).await;
    assert_eq!(page.eval("at").await, 0);
}

#[tokio::test]
async fn typing_reports_what_the_field_holds() {
    let page = traps().await;
    page.fails(json!([type_in("Locked", "free")])).await.has("it holds \"fixed\"");
    page.ok(json!([type_in("Card", "42424242")])).await.has("holds \"4242 4242\"");
    let late = Open::page(
        "<input aria-label=Late oninput=\"setTimeout(()=>this.value='',50)\"><input aria-label=Short maxlength=3>",
    )
    .await;
    late.fails(json!([type_in("Late", "x")])).await.has("it holds \"\"");
    late.fails(json!([type_in("Short", "abcdef")])).await.has("it holds \"abc\"");
}

#[tokio::test]
async fn a_ref_means_its_row_or_nothing() {
    let page = traps().await;
    let listed = page.fails(json!([click("Fell")])).await;
    let birch = listed.lines().find(|line| line.contains("in \"Birch\"")).unwrap().split_whitespace().next().unwrap();
    page.ok(json!([click("Far below"), click(birch)])).await;
    page.ok(json!([{"do": "reload"}, click(birch)])).await.has("healed");
    page.eval("[...rows.children].find((row) => row.textContent.includes('Birch')).remove() ?? 1").await;
    page.fails(json!([click(birch)])).await;
    assert_eq!(effects(&page), ["far", "Birch", "Birch"]);
}

#[tokio::test]
async fn a_button_is_clicked_once_its_handler_is_attached() {
    let page =
        Open::page("<button id=b>Count</button><script>n=0; setTimeout(()=>b.onclick=()=>b.title=++n, 800)</script>")
            .await;
    page.ok(json!([click("Count")])).await.lacks("no change");
    assert_eq!(page.eval("n").await, 1);
}

#[tokio::test]
async fn dialogs_are_named_and_answered() {
    let page = Open::page(
        "<button onclick=\"o.value=confirm('Now?')\">Now</button><button onclick=\"setTimeout(()=>o.value=prompt('Later?'),500)\">Later</button>
         <a href=/save>Leave</a><output id=o></output><script>onbeforeunload=(event)=>event.preventDefault()</script>",
    )
    .await;
    page.ok(json!([click("Now")])).await.has("confirm dialog \"Now?\"");
    page.fails(json!([click("Later")])).await.has("holds the page").lacks("maybe applied");
    page.ok(json!([{"do": "dialog", "accept": false}])).await.has("\"false\"");
    page.ok(json!([click("Later"), {"do": "dialog", "text": "typed"}, {"do": "assert", "text": "typed"}])).await;
    page.ok(json!([{"do": "dialog", "accept": false}, click("Leave")])).await.has("dismissed the beforeunload");
    page.ok(json!([click("Leave")])).await.has("beforeunload dialog");
    assert!(page.saved().is_empty());
    page.ok(json!([{"do": "dialog", "accept": true}])).await.has("Thanks");
}

#[tokio::test]
async fn a_handler_that_never_returns_is_stopped_and_not_tried_again() {
    let page = Open::page("<script>n=0</script><button onclick='n++; for(;;);'>Spin</button>").await;
    page.fails(json!([click("Spin"), click("Spin")]))
        .await
        .has("maybe applied")
        .has("unresponsive")
        .has("step 2 did not");
    assert_eq!(page.eval("n").await, 1);
}

#[tokio::test]
async fn a_call_that_runs_out_of_time_leaves_nothing_running() {
    let html = "<button onclick=\"fetch('/never',{method:'POST'}).then(()=>this.remove())\">Send</button><a href=/save>Next</a>";
    let page =
        Open::on(Site::new(&[("/", html)], Router::new().route("/never", post(std::future::pending::<()>))), "/", &[])
            .await;
    let program = json!({"steps": [click("Send"), click("Next")], "timeoutMs": 2000, "onFailure": "continue"});
    page.client.fails("act", program).await.has("step 1 click maybe applied").has("POST /never");
    assert_eq!(page.eval("location.pathname").await, "/");
    assert_eq!((page.site.requests("/never").len(), page.saved().len()), (1, 0));
}

#[tokio::test]
async fn a_click_without_an_effect_says_so_and_an_assert_is_not_fooled() {
    let page =
        Open::page("<button>Idle</button><input aria-label=Note><p>Unsaved changes</p><p style='opacity:0'>Saved</p>")
            .await;
    page.ok(json!([click("Idle")])).await.has("no change seen");
    page.fails(json!([type_in("Note", "Saved"), {"do": "assert", "text": "Saved"}]))
        .await
        .has("does not show \"Saved\"");
}
