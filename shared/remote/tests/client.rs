//! The HTTP client against servers that misbehave.

#![allow(clippy::unwrap_used)]

use std::time::Duration;

use bytes::Bytes;
use ontact_ports::{Http, HttpError, HttpResponse};
use ontact_remote::HttpClient;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

async fn post(url: String, timeout: Duration) -> Result<HttpResponse, HttpError> {
    let request = http::Request::post(format!("{url}/?key=hush")).body(Bytes::new()).unwrap();
    let outcome = HttpClient::new().send(request, timeout, 10).await;
    assert!(!format!("{:?}", outcome.as_ref().err()).contains("hush"));
    outcome
}

/// Posts to a server that writes `reply` once and hangs up.
async fn answered_with(reply: &'static str) -> Result<HttpResponse, HttpError> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut connection = listener.accept().await.unwrap().0;
        assert!(connection.read(&mut [0; 4096]).await.unwrap() > 0);
        connection.write_all(reply.as_bytes()).await.unwrap();
    });
    post(url, Duration::from_secs(30)).await
}

#[tokio::test]
async fn a_redirect_is_the_answer() {
    let response =
        answered_with("HTTP/1.1 307 Go\r\nlocation: /next\r\ncontent-length: 2\r\n\r\nhi").await.unwrap();
    assert_eq!((response.status().as_u16(), response.body().as_ref()), (307, b"hi".as_slice()));
    assert_eq!(response.headers()["location"], "/next");
}

#[tokio::test]
async fn a_dropped_connection_leaves_doubt() {
    assert!(matches!(answered_with("").await, Err(HttpError::Lost(_))));
    assert!(matches!(
        answered_with("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhi").await,
        Err(HttpError::Lost(_))
    ));
}

#[tokio::test]
async fn a_long_body_is_refused_with_its_status() {
    let outcome = answered_with("HTTP/1.1 201 Made\r\n\r\nmore than ten bytes").await;
    assert_eq!(outcome.unwrap_err(), HttpError::TooLarge(http::StatusCode::CREATED));
}

#[tokio::test]
async fn a_refused_connection_was_not_sent() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let outcome = post(format!("http://{}", socket.local_addr().unwrap()), Duration::from_secs(30)).await;
    assert!(matches!(outcome, Err(HttpError::NotSent(_))), "{outcome:?}");
}

#[tokio::test]
async fn a_timeout_leaves_doubt_only_once_there_is_a_connection() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, timeout) = (silent.local_addr().unwrap(), Duration::from_secs(2));
    let (plain, secure) =
        tokio::join!(post(format!("http://{address}"), timeout), post(format!("https://{address}"), timeout));
    assert!(matches!(plain, Err(HttpError::Lost(_))), "{plain:?}");
    assert!(matches!(secure, Err(HttpError::NotSent(_))), "{secure:?}");
}

/// Answers each request with the number of its connection and its own head, and hangs up after `each`.
async fn echo(each: usize) -> (String, tokio::sync::mpsc::UnboundedReceiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, (hung_up, hang_ups)) =
        (format!("http://{}", listener.local_addr().unwrap()), tokio::sync::mpsc::unbounded_channel());
    tokio::spawn(async move {
        'accepting: for number in 0.. {
            let mut connection = listener.accept().await.unwrap().0;
            for _ in 0..each {
                let mut head = format!("{number} ");
                while !head.ends_with("\r\n\r\n") {
                    let Ok(byte) = connection.read_u8().await else { continue 'accepting };
                    head.push(byte.into());
                }
                let chunks: String = head.chars().map(|c| format!("1\r\n{c}\r\n")).collect();
                let reply = format!("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n{chunks}0\r\n\r\n");
                drop(connection.write_all(reply.as_bytes()).await);
            }
            drop(connection);
            hung_up.send(()).unwrap();
        }
    });
    (url, hang_ups)
}

async fn echoed(client: &HttpClient, url: String) -> String {
    let request = http::Request::post(url).body(Bytes::new()).unwrap();
    let response = client.send(request, Duration::from_secs(30), 4096).await.unwrap();
    String::from_utf8(response.into_body().into()).unwrap()
}

#[tokio::test]
async fn a_request_names_its_host_and_length_and_a_chunked_answer_is_read_whole() {
    let (url, _hang_ups) = echo(1).await;
    let head = echoed(&HttpClient::new(), format!("{url}?a=%2Fü")).await;
    assert!(head.starts_with("0 POST /?a=%2F%C3%BC HTTP/1.1\r\n"), "{head}");
    assert!(head.contains(&format!("host: {}\r\n", url.trim_start_matches("http://"))), "{head}");
    assert!(head.contains("content-length: 0\r\n") && head.contains("user-agent: ontact/"), "{head}");
}

#[tokio::test]
async fn a_connection_is_used_again() {
    let (client, (url, _hang_ups)) = (HttpClient::new(), echo(usize::MAX).await);
    let mut connections = Vec::new();
    for _ in 0..20 {
        connections.push(echoed(&client, url.clone()).await.split(' ').next().unwrap().to_owned());
    }
    connections.dedup();
    assert!(connections.len() < 10, "{connections:?}");
}

#[tokio::test]
async fn a_connection_that_was_closed_while_idle_leaves_no_doubt() {
    let (client, (url, mut hang_ups)) = (HttpClient::new(), echo(1).await);
    for number in 0..5 {
        assert!(echoed(&client, url.clone()).await.starts_with(&number.to_string()));
        hang_ups.recv().await.unwrap();
        // The runtime looks at its sockets whenever it has nothing else to do.
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test]
async fn a_yes_that_comes_early_still_gets_the_whole_body() {
    let (listener, size) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), 24 << 20);
    let url = format!("http://{}", listener.local_addr().unwrap());
    let serve = async {
        let mut connection = listener.accept().await.unwrap().0;
        let mut received = vec![connection.read_u8().await.unwrap()];
        connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").await.unwrap();
        connection.read_to_end(&mut received).await.unwrap();
        received.len()
    };
    let request = http::Request::post(url).body(vec![0; size].into()).unwrap();
    let send = async { HttpClient::new().send(request, Duration::from_secs(60), 10).await };
    let (received, answer) = tokio::join!(serve, send);
    assert_eq!(answer.unwrap().status(), 200);
    assert!(received > size, "{received}");
}
